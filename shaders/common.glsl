// Addresses are two 32-bit words, since some devices lack 64-bit integers.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

const uint THREADS = 128;
const uint VECTORS_PER_THREAD = 2;
const uint VECTORS_PER_GROUP = THREADS * VECTORS_PER_THREAD;

layout(local_size_x = THREADS) in;

layout(buffer_reference, std430, buffer_reference_align = 16) buffer Vectors { uvec4 at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };

layout(push_constant) uniform Arguments {
    uint first_group;
    uint last_group;
    uvec2 source;
    uvec2 target;
    uint vectors_in_last_group;
    uint period;
    uint phase;
};

uint group_index() {
    return first_group + gl_WorkGroupID.x;
}

uint vectors_in_group() {
    return group_index() == last_group ? vectors_in_last_group : VECTORS_PER_GROUP;
}

// Indices from one address may be computed in 32 bits, so each group gets its own.
uvec2 group_address(uvec2 base) {
    uint high, low, carry;
    umulExtended(group_index(), 16 * VECTORS_PER_GROUP, high, low);
    low = uaddCarry(base.x, low, carry);
    return uvec2(low, base.y + high + carry);
}

Words enclosing_words(uvec2 address) {
    return Words(uvec2(address.x & ~3u, address.y));
}
