// A walker's tip: a bead, in a ring of the opposite lightness that melts into the picture.
uniform vec2 radii;  // of the bead and of the ring
uniform vec3 tip;
uniform vec3 tip_ring;
noperspective in vec2 v_offset;
out vec4 colour;

void main() {
    float radius = length(v_offset);
    float bead = clamp(radii.x + 0.5 - radius, 0.0, 1.0);
    float ring = 1.0 - smoothstep(mix(radii.x, radii.y, 0.4), radii.y, radius);
    colour = vec4(mix(tip_ring, tip, bead), max(bead, 0.9 * ring));
}
