// From the density of the three layers to a colour. Colours mix in sRGB: linear light washes out dark ink on pale days.
uniform sampler2D ink_density;    // memory and fresh
uniform sampler2D light_density;  // highlight
noperspective in vec2 uv;         // software GL samples at this faster than it fetches a texel
flat in vec4 v_gain_and_cap;      // see tone.vert
flat in vec3 v_ink;
flat in vec3 v_ink_to_background;
flat in vec3 v_highlight;

const float LEVEL = 1.0 / 255.0;  // taken off every layer, so that a fade ends, at the exact background

// Rises for ever but never reaches the cap, so that the busiest route keeps its grain.
float memory_opacity(float amount) {
    return v_gain_and_cap.w * amount / (1.0 + amount);
}

// Almost straight for one stroke, which keeps its edges smooth, and levels off at 1 where strokes cross.
float fresh_opacity(float amount) {
    float held = min(amount, 1.5);
    return held * (1.0 - held * held * (4.0 / 27.0));
}

vec3 inked(vec2 stored) {
    vec2 amount = max(stored * v_gain_and_cap.xy - LEVEL, 0.0);
    return v_ink + v_ink_to_background * ((1.0 - memory_opacity(amount.x)) * (1.0 - fresh_opacity(amount.y)));
}

vec3 lit(vec3 colour, float stored) {
    return mix(colour, v_highlight, clamp(stored * v_gain_and_cap.z - LEVEL, 0.0, 1.0));
}

// By just under half a level either way: it breaks up bands, and leaves the background exact.
vec4 dithered(vec3 colour) {
    float noise = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    return vec4(colour + 0.9 * LEVEL * noise, 1.0);
}
