// Ink for a segment that overlaps no other of its stroke.
noperspective in vec3 v_place;
noperspective in vec2 v_amount;
out vec2 density;

void main() {
    density = v_amount * cover(v_place);
}
