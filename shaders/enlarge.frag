// A coarse density, stretched smoothly over the whole canvas.
uniform sampler2D coarse;
noperspective in vec2 uv;
out vec2 density;

void main() {
    density = textureLod(coarse, uv, 0.0).rg;
}
