// An area to tone, given in pixels from the top left.
// The tone's settings travel as flat inputs, which software GL reads a third faster than uniforms.
uniform vec2 canvas;
uniform vec3 gain;  // fading and exposure, for the memory, fresh and highlight layers
uniform float memory_cap;
uniform vec3 background;
uniform vec3 ink;
uniform vec3 highlight;

in vec2 position;
noperspective out vec2 uv;
flat out vec4 v_gain_and_cap;
flat out vec3 v_ink;
flat out vec3 v_ink_to_background;
flat out vec3 v_highlight;

void main() {
    v_gain_and_cap = vec4(gain, memory_cap);
    v_ink = ink;
    v_ink_to_background = background - ink;
    v_highlight = highlight;
    uv = vec2(position.x, canvas.y - position.y) / canvas;
    gl_Position = vec4(2.0 * uv - 1.0, 0.0, 1.0);
}
