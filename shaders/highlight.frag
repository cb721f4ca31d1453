// A drawing's line and its casing, blended so that each pixel keeps the strongest of either.
// The line's cover is stored as its fourth root, since tone.glsl raises line / casing to the fourth power.
noperspective in float v_amount;
flat in vec2 v_reaches;
out vec2 strength;

void main() {
    vec2 cover = clamp(v_reaches - from_segment(), 0.0, 1.0);
    strength = v_amount * vec2(sqrt(sqrt(cover.x)), cover.y);
}
