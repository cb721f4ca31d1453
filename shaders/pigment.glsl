// The ink across a stroke: an even body, and a rim that grows stronger towards a crisp edge.
//
//   |\               /|     profile.x  the reach: half the width, and half a pixel for the edge to fall off in
//   | '-------------' |     profile.y  1 / the rim's width
//   |                 |     profile.z  the body's ink;  profile.w  how much more the edge has
flat in vec4 v_profile;
noperspective in vec2 v_amount;  // for each layer; negative to erase
out vec2 density;

// From 0 at the edge to 1 where the body begins.
float depth_in_rim(float inside) {
    return clamp(inside * v_profile.y, 0.0, 1.0);
}

void lay(float inside) {
    float rim = 1.0 - depth_in_rim(inside);
    density = v_amount * (clamp(inside, 0.0, 1.0) * (v_profile.z + v_profile.w * rim * rim));
}
