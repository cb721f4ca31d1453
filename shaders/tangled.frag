// Ink for segments that may overlap others of their stroke. The depth test, set to "greater", lets exactly one of
// them ink each pixel: the one that covers it best, and of those the newest.
//
// A stroke is drawn twice. The first time it has no ink, and leaves its best cover in the depth buffer. The second time
// its rank is one higher, so only that best cover passes, and only once. The next stroke's ranks lie above all these.
const float COVER_STEPS = 127.0;  // two ranks each, of the 256 that a stroke has
const float RANKS = 8388608.0;    // half of what 24 bits of depth hold, which leaves room for rounding

noperspective in vec3 v_place;
noperspective in vec2 v_amount;
flat in float v_rank;
out vec2 density;

void main() {
    float covered = cover(v_place);
    density = v_amount * covered;
    gl_FragDepth = (v_rank + 2.0 * floor(covered * COVER_STEPS)) / RANKS;
}
