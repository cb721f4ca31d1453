// A corner of the quad around one segment of a stroke. render/strokes.py does the geometry.
uniform vec4 profile;  // see pigment.glsl
uniform float grain;   // pixels of the canvas for each pixel drawn
in vec3 place;         // see nib.glsl
in vec2 amount;
in float rank;         // see tangled.frag
noperspective out vec3 v_place;
noperspective out vec2 v_amount;
flat out vec4 v_profile;
flat out float v_rank;

void main() {
    v_place = place / grain;
    v_amount = amount;
    v_profile = profile;
    v_rank = rank;
    gl_Position = on_canvas();
}
