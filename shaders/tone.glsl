// From the density of the three layers to a colour. Colours mix in sRGB: linear light washes out dark ink on pale days.
uniform sampler2D density;
uniform vec3 gain;  // fading and exposure, for the memory, fresh and highlight layers
uniform float memory_cap;
uniform vec3 background;
uniform vec3 ink;
uniform vec3 highlight;

const float LEVEL = 1.0 / 255.0;

// Rises for ever but never reaches the cap, so that the busiest route keeps its grain.
float memory_opacity(float amount) {
    return memory_cap * amount / (1.0 + amount);
}

// Almost straight for one stroke, which keeps its edges smooth, and bends towards 1 where strokes cross.
float fresh_opacity(float amount) {
    float squared = amount * amount;
    return amount * inversesqrt(sqrt(1.0 + squared * squared));
}

// Just under half a level either way: it breaks up bands, and leaves the background exact.
float dither(vec2 pixel) {
    return (fract(dot(pixel, vec2(0.7548777, 0.5698403))) - 0.5) * 0.9 * LEVEL;
}

vec4 tone(vec3 stored) {
    // Less one level, so that a fade ends, at the exact background.
    vec3 amount = max(stored * gain - LEVEL, 0.0);
    float clear = (1.0 - memory_opacity(amount.x)) * (1.0 - fresh_opacity(amount.y));
    vec3 colour = mix(mix(ink, background, clear), highlight, min(amount.z, 1.0));
    return vec4(colour + dither(gl_FragCoord.xy), 1.0);
}
