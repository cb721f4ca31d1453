// A picture that fills a box.
uniform vec4 box;  // left, top, right, bottom
noperspective out vec2 uv;

void main() {
    uv = (position - box.xy) / (box.zw - box.xy);
    gl_Position = on_canvas();
}
