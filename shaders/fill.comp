#version 460
// Fills an aligned target with a tile of `period` 16-byte vectors.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    Vectors to = Vectors(group_address(target));
    uint start = group_index() % period * VECTORS_PER_GROUP;
    for (uint i = 0; i < VECTORS_PER_THREAD; i++) {
        uint vector = gl_LocalInvocationID.x + i * THREADS;
        if (vector < vectors_in_group()) {
            to.at[vector] = Vectors(source).at[(start + vector) % period];
        }
    }
}
