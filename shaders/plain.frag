// Ink for a segment that overlaps no other of its stroke.
in vec3 v_place;
in vec3 v_amount;
out vec4 density;

void main() {
    density = vec4(v_amount * cover(v_place), 0.0);
}
