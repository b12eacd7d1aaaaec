// A product in GF(16), in a normal basis over GF(4): the two roots of z^2 + z + W^2.
module gf16_multiplier (
    input  wire [3:0] a, b,
    output wire [3:0] product
);
    wire [1:0] high, low, mixed;
    gf4_multiplier high_halves (.a(a[3:2]), .b(b[3:2]), .product(high));
    gf4_multiplier low_halves (.a(a[1:0]), .b(b[1:0]), .product(low));
    gf4_multiplier sums_of_halves (.a(a[3:2] ^ a[1:0]), .b(b[3:2] ^ b[1:0]), .product(mixed));

    wire [1:0] scaled = {mixed[0], ^mixed};  // times W^2
    assign product = {high ^ scaled, low ^ scaled};
endmodule
