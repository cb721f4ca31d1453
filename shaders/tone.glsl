// From the density of the three layers to a colour. Colours mix in sRGB: linear light washes out dark ink on pale days.
uniform sampler2D ink_density;    // memory and fresh
uniform sampler2D light_density;  // highlight
uniform vec3 gain;  // fading and exposure, for the memory, fresh and highlight layers
uniform float memory_cap;
uniform vec3 background;
uniform vec3 ink;
uniform vec3 highlight;

const float LEVEL = 1.0 / 255.0;  // taken off every layer, so that a fade ends, at the exact background

// Rises for ever but never reaches the cap, so that the busiest route keeps its grain.
float memory_opacity(float amount) {
    return memory_cap * amount / (1.0 + amount);
}

// Almost straight for one stroke, which keeps its edges smooth, and bends towards 1 where strokes cross.
float fresh_opacity(float amount) {
    float squared = amount * amount;
    return amount * inversesqrt(sqrt(1.0 + squared * squared));
}

vec3 inked(vec2 stored) {
    vec2 amount = max(stored * gain.xy - LEVEL, 0.0);
    return mix(ink, background, (1.0 - memory_opacity(amount.x)) * (1.0 - fresh_opacity(amount.y)));
}

vec3 lit(vec3 colour, float stored) {
    return mix(colour, highlight, clamp(stored * gain.z - LEVEL, 0.0, 1.0));
}

// By just under half a level either way: it breaks up bands, and leaves the background exact.
vec4 dithered(vec3 colour) {
    float noise = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    return vec4(colour + 0.9 * LEVEL * noise, 1.0);
}
