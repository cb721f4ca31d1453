// A smaller picture. Two filtered samples on the diagonal cover most of what a pixel stands for, up to a third the size.
in vec2 uv;
out vec4 colour;

void main() {
    vec2 offset = vec2(dFdx(uv.x), dFdy(uv.y)) / 6.0;
    colour = tone(0.5 * (textureLod(density, uv - offset, 0.0).rgb + textureLod(density, uv + offset, 0.0).rgb));
}
