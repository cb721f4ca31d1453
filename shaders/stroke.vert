// A corner of the quad around one segment of a stroke. render/quads.py does the geometry.
uniform vec2 canvas;
uniform float reach;
uniform float grain;  // pixels of the canvas for each pixel drawn
in vec2 position;  // pixels from the top left
in vec3 place;     // see nib.glsl
in vec2 amount;    // of ink for each layer; negative to erase
in float rank;     // see tangled.frag
noperspective out vec3 v_place;
noperspective out vec2 v_amount;
flat out float v_reach;
flat out float v_rank;

void main() {
    v_place = place / grain;
    v_amount = amount;
    v_reach = reach / grain;
    v_rank = rank;
    gl_Position = vec4(vec2(2.0, -2.0) * position / canvas + vec2(-1.0, 1.0), 0.0, 1.0);
}
