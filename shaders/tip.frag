// A walker's tip: a bead, in a ring of the opposite lightness whose outer half melts into the picture.
noperspective in vec2 v_offset;
flat in vec4 v_bead;
flat in vec4 v_ring;
out vec4 colour;

void main() {
    float radius = length(v_offset);
    float bead = clamp(v_bead.w + 0.5 - radius, 0.0, 1.0);
    float ring = clamp(2.0 * (v_ring.w - radius) / (v_ring.w - v_bead.w), 0.0, 1.0);
    colour = vec4(mix(v_ring.rgb, v_bead.rgb, bead), max(bead, 0.9 * ring));
}
