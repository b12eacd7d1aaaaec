/* Masked Fantomas. Its S-box is made of a map of five rows and one of three; 11 ANDs take six gadgets. */
#define ROUNDS 12
#define LBOX                                                                                       \
    0xbfff, 0x6e90, 0x4137, 0xd548, 0x5296, 0xd183, 0xc2b1, 0x496c, 0x74c2, 0xd324, 0xce28,        \
        0x6856, 0xe489, 0x6839, 0x5e44, 0x614b
#define INVERSE_LBOX                                                                               \
    0xb065, 0x8935, 0x4a95, 0xb489, 0x2857, 0x26c5, 0xc989, 0x1173, 0x82ad, 0x4653, 0x550b,        \
        0x6c83, 0x4339, 0xb903, 0xfffe, 0x1669
#include "rounds.h"

static and_pair pair, second_pair;

SHARE_WISE void five_start(unsigned i) { set_pair(&pair, i, X(0), X(1), X(0), X(4)); }

SHARE_WISE void five_middle(unsigned i) {
    X(2) ^= low_product(&pair, i);
    X(1) ^= X(2);
    X(3) ^= high_product(&pair, i);
    X(2) ^= X(3);
    X(4) ^= X(1);
    set_pair(&pair, i, X(1), X(3), X(2), X(4));
}

SHARE_WISE void five_end(unsigned i) {
    X(0) ^= low_product(&pair, i);
    X(1) ^= high_product(&pair, i) ^ X(0);
}

INLINE void map_five(void) {
    FOR_EACH_SHARE(i, five_start(i));
    multiply_pair(&pair);
    FOR_EACH_SHARE(i, five_middle(i));
    multiply_pair(&pair);
    FOR_EACH_SHARE(i, five_end(i));
}

SHARE_WISE void unfive_start(unsigned i) { set_pair(&pair, i, X(2), X(4), 0, 0); }

SHARE_WISE void unfive_second(unsigned i) {
    X(1) ^= low_product(&pair, i) ^ X(0);
    X(4) ^= X(1);
    set_pair(&pair, i, X(1), X(3), 0, 0);
}

SHARE_WISE void unfive_third(unsigned i) {
    X(0) ^= low_product(&pair, i);
    X(2) ^= X(3);
    X(1) ^= X(2);
    set_pair(&pair, i, X(0), X(4), X(0), X(1));
}

SHARE_WISE void unfive_end(unsigned i) {
    X(3) ^= low_product(&pair, i);
    X(2) ^= high_product(&pair, i);
}

INLINE void unmap_five(void) {
    FOR_EACH_SHARE(i, unfive_start(i));
    multiply_pair(&pair);
    FOR_EACH_SHARE(i, unfive_second(i));
    multiply_pair(&pair);
    FOR_EACH_SHARE(i, unfive_third(i));
    multiply_pair(&pair);
    FOR_EACH_SHARE(i, unfive_end(i));
}

INLINE void three_into_five(unsigned i) {
    UNROLLED for (unsigned row = 0; row < 3; row++) { X(row) ^= X(5 + row); }
    X(3) = (uint16_t)not_share(X(3), i);
    X(4) = (uint16_t)not_share(X(4), i);
}

INLINE void five_into_three(unsigned i) {
    UNROLLED for (unsigned row = 0; row < 3; row++) { X(5 + row) ^= X(row); }
}

SHARE_WISE void three_start(unsigned i, enum direction direction) {
    direction == FORWARDS ? three_into_five(i) : five_into_three(i);
    set_pair(&pair, i, not_share(X(6), i), X(7), not_share(X(7), i), X(5));
    set_pair(&second_pair, i, not_share(X(5), i), X(6), 0, 0);
}

SHARE_WISE void three_end(unsigned i, enum direction direction) {
    X(5) ^= low_product(&pair, i);
    X(6) ^= high_product(&pair, i);
    X(7) ^= low_product(&second_pair, i);
    direction == FORWARDS ? five_into_three(i) : three_into_five(i);
}

/** The map of three rows undoes itself, so only the XORs around it depend on the direction. */
INLINE void map_three(enum direction direction) {
    FOR_EACH_SHARE(i, three_start(i, direction));
    multiply_pair(&pair);
    multiply_pair(&second_pair);
    FOR_EACH_SHARE(i, three_end(i, direction));
}

INLINE void substitute(void) {
    map_five();
    map_three(FORWARDS);
    map_five();
}

INLINE void unsubstitute(void) {
    unmap_five();
    map_three(BACKWARDS);
    unmap_five();
}
