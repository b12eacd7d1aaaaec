/* void masked_and(uint32_t product[2], const uint32_t a[2], const uint32_t b[2])
 *
 * The AND of Ishai, Sahai and Wagner on two shares, with a fresh random word r:
 *     product[0] = a[0] & b[0] ^ r
 *     product[1] = a[1] & b[1] ^ ((a[0] & b[1] ^ r) ^ a[1] & b[0])
 *
 * Where one share of a value follows the other, in a register or on a bus, the bits that flip are the
 * value itself. So each share has its own register, and something harmless passes in between. */

#define RANDOM_REGISTER 0x50060808

#define product_pointer a0
#define a_pointer a1
#define b_pointer a2
#define a_share0 t0
#define a_share1 t1
#define b_share0 t2
#define b_share1 t3
#define random t4
#define sum0 a3
#define sum1 a4
#define term10 a5
#define term11 a6

/* Puts zero on both buses. */
.macro clear_operand_buses
    and zero, zero, zero
.endm

    .text
    .globl masked_and
    .type masked_and, @function
masked_and:
    /* Loads alternate between a and b, which keeps the shares of each apart on the data bus. */
    lw a_share0, 0(a_pointer)
#if defined(VARIANT_FLAWED)
    /* The flaw: in this order, each share 1 follows its share 0. */
    lw a_share1, 4(a_pointer)
    lw b_share0, 0(b_pointer)
#else
    lw b_share0, 0(b_pointer)
    lw a_share1, 4(a_pointer)
#endif
    lw b_share1, 4(b_pointer)
    li random, RANDOM_REGISTER
    lw random, 0(random)

    and sum0, a_share0, b_share0
    xor sum0, sum0, random
    sw sum0, 0(product_pointer)

    clear_operand_buses
    and sum1, a_share0, b_share1
    xor sum1, sum1, random

    clear_operand_buses
    and term10, a_share1, b_share0
    xor sum1, sum1, term10

    clear_operand_buses
    and term11, a_share1, b_share1
    xor sum1, sum1, term11

    sw zero, 4(product_pointer) /* The data bus still holds the other share of the product. */
    sw sum1, 4(product_pointer)
    ret
    .size masked_and, . - masked_and
