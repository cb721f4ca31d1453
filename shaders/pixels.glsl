// Every vertex shader begins with this. Positions are pixels from the canvas's top left corner.
uniform vec2 canvas;
in vec2 position;

vec2 in_texture() {
    return vec2(position.x, canvas.y - position.y) / canvas;
}

vec4 on_canvas() {
    return vec4(2.0 * in_texture() - 1.0, 0.0, 1.0);
}
