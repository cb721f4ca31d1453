// Ink for a segment that overlaps no other of its stroke.
in vec3 v_place;
in vec2 v_amount;
out vec2 density;

void main() {
    density = v_amount * cover(v_place);
}
