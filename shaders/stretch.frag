// A texture, stretched over an area.
uniform sampler2D source;
noperspective in vec2 uv;
out vec4 colour;

void main() {
    colour = textureLod(source, uv, 0.0);
}
