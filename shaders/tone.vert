// An area to tone. The settings travel as flat inputs, which software GL reads a third faster than uniforms.
uniform vec3 worth;  // of a stored 1 after fading and exposure: in the memory, in fresh ink and in a highlight
uniform float memory_cap;
uniform vec2 corner;  // of this canvas in a larger one, from the bottom left
uniform vec3 background;
uniform vec3 ink[4];  // the terms of a polynomial in opacity; see render/tones.py
uniform vec3 highlight[4];
uniform vec3 glow;

noperspective out vec2 uv;
flat out vec4 v_worth_and_cap;
flat out vec4 v_background_and_dither;
flat out vec3 v_ink[4];
flat out vec3 v_highlight[4];
flat out vec3 v_glow;

void main() {
    v_worth_and_cap = vec4(worth, memory_cap);
    v_background_and_dither = vec4(background, fract(dot(mod(corner, 64.0), vec2(49.0, 37.0) / 64.0)));
    v_ink = ink;
    v_highlight = highlight;
    v_glow = glow;
    uv = in_texture();
    gl_Position = on_canvas();
}
