// A smaller picture. Two filtered samples on the diagonal cover most of what a pixel stands for, down to a third the size.
vec3 sampled(vec2 at) {
    return lit(ink_in(textureLod(ink_density, at, 0.0).rg), textureLod(highlights, at, 0.0).rg);
}

void main() {
    vec2 offset = vec2(dFdx(uv.x), dFdy(uv.y)) / 6.0;
    show(0.5 * (sampled(uv - offset) + sampled(uv + offset)));
}
