// A smaller picture. Two filtered samples on the diagonal cover most of what a pixel stands for, down to a third the size.
out vec4 colour;

void main() {
    vec2 offset = vec2(dFdx(uv.x), dFdy(uv.y)) / 6.0;
    vec2 stored = 0.5 * (textureLod(ink_density, uv - offset, 0.0).rg + textureLod(ink_density, uv + offset, 0.0).rg);
    colour = dithered(lit(inked(stored), textureLod(light_density, uv + offset, 0.0).r));
}
