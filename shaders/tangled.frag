// Ink for segments that may overlap others of their stroke. The depth test, set to "greater", lets exactly one of
// them ink each pixel: the one that it lies deepest in, and of those the newest. So the rim runs round the outside.
//
// A stroke is drawn twice. The first time it has no ink, and leaves its best claim in the depth buffer. The second time
// its rank is one higher, so only that best claim passes, and only once. The next stroke's ranks lie above all these.
const float CLAIM_STEPS = 127.0;  // two ranks each, of the 256 that a stroke has
const float RANKS = 8388608.0;    // half of what 24 bits of depth hold, which leaves room for rounding

flat in float v_rank;

void main() {
    float inside = v_profile.x - from_segment();
    lay(inside);
    gl_FragDepth = (v_rank + 2.0 * floor(sqrt(depth_in_rim(inside)) * CLAIM_STEPS)) / RANKS;
}
