// One colour. With a multiplying blend, it scales what is there.
uniform vec4 colour;
out vec4 filled;

void main() {
    filled = colour;
}
