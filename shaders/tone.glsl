// From stored ink and highlights to a colour.
uniform sampler2D ink_density;  // memory and fresh
uniform sampler2D highlights;   // line and casing
noperspective in vec2 uv;       // software GL samples at this faster than it fetches a texel
flat in vec4 v_worth_and_cap;   // see tone.vert
flat in vec4 v_background_and_dither;
flat in vec3 v_ink[4];
flat in vec3 v_highlight[4];
flat in vec3 v_glow;
out vec4 colour;

const float LEVEL = 1.0 / 255.0;  // taken off every layer, so that a fade ends, at the exact background
const float CASING = 0.75;        // how much of the ink beside a highlight is hidden
const float COVERING = 2.0;       // a highlight covers the ink below until it has faded to one part in so many
const float TURNED = 0.6;         // how much of that ink still counts

// Rises for ever but never reaches the cap, so that the busiest route keeps its grain.
float memory_opacity(float amount) {
    return v_worth_and_cap.w * amount / (1.0 + amount);
}

// Almost straight for one stroke, which keeps its edges smooth, and levels off at 1 where strokes cross.
float fresh_opacity(float amount) {
    float held = min(amount, 1.5);
    return held * (1.0 - held * held * (4.0 / 27.0));
}

// What a colour of this opacity adds to the background.
vec3 faded(vec3 terms[4], float opacity) {
    return opacity * (terms[0] + opacity * (terms[1] + opacity * (terms[2] + opacity * terms[3])));
}

// The ink's opacity, and its glow: fresh strokes that pile up beyond full ink go on brightening, so that each shows.
vec2 ink_in(vec2 stored) {
    vec2 amount = max(stored * v_worth_and_cap.xy - LEVEL, 0.0);
    float piled = max(amount.y - 1.05, 0.0);
    return vec2(1.0 - (1.0 - memory_opacity(amount.x)) * (1.0 - fresh_opacity(amount.y)), piled / (piled + 2.5));
}

vec3 inked(vec2 ink) {
    return faded(v_ink, ink.x) + v_glow * ink.y;
}

// The casing belongs to the strongest drawing here, and a weaker line below it is all but hidden.
// A highlight does not mix with the ink that it covers, which would muddy both. It turns that ink to its own colour.
vec3 lit(vec2 ink, vec2 stored) {
    float top = clamp(stored.y * v_worth_and_cap.z - LEVEL, 0.0, 1.0);
    float own = stored.x / max(stored.y, 1e-30);
    float line = (own * own) * (own * own);
    float covered = line * min(COVERING * top, 1.0);
    float opacity = line * top + (1.0 - top) * covered * TURNED * ink.x;
    return inked(ink * (1.0 - max(CASING * top * top, covered))) + faded(v_highlight, opacity);
}

// Dithered by just under half a level either way: it breaks up bands, and leaves the background exact.
void show(vec3 added) {
    float noise = fract(dot(gl_FragCoord.xy, vec2(49.0, 37.0) / 64.0) + v_background_and_dither.w) - 0.5;
    colour = vec4(v_background_and_dither.rgb + added + 0.9 * LEVEL * noise, 1.0);
}
