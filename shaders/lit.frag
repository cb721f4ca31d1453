// The picture where there may be a highlight.
out vec4 colour;

void main() {
    colour = dithered(lit(inked(textureLod(ink_density, uv, 0.0).rg), textureLod(light_density, uv, 0.0).r));
}
