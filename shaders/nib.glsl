// How much of a pixel a round nib covers on its way along a segment from a to b.
//
//        .-----------------------.      place.x  pixels before a
//       (    a-------------b      )     place.y  pixels past b
//        '-----------------------'      place.z  pixels to the side
flat in float v_reach;  // the distance at which cover ends: half the width, and half a pixel

float cover(vec3 place) {
    float beyond = max(max(place.x, place.y), 0.0);
    return clamp(v_reach - length(vec2(beyond, place.z)), 0.0, 1.0);
}
