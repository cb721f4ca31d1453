// A corner of the square around a walker's tip. As in tone.vert, the settings travel as flat inputs.
uniform vec2 radii;  // of the bead and of the ring
uniform vec3 tip;
uniform vec3 tip_ring;
in vec2 offset;  // pixels from its centre
noperspective out vec2 v_offset;
flat out vec4 v_bead;  // each is a colour and a radius
flat out vec4 v_ring;

void main() {
    v_offset = offset;
    v_bead = vec4(tip, radii.x);
    v_ring = vec4(tip_ring, radii.y);
    gl_Position = on_canvas();
}
