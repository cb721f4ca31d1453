// With a multiplying blend, this scales each layer of a density.
uniform vec2 factors;
out vec2 scale;

void main() {
    scale = factors;
}
