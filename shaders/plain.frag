// Ink for a segment that overlaps no other of its stroke.
void main() {
    lay(v_profile.x - from_segment());
}
