// The picture where there is no highlight.
out vec4 colour;

void main() {
    colour = dithered(inked(textureLod(ink_density, uv, 0.0).rg));
}
