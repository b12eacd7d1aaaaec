// A product in GF(4), in the normal basis (W^2, W).
module gf4_multiplier (
    input  wire [1:0] a, b,
    output wire [1:0] product
);
    assign product = (a & b) ^ {2{(^a) & (^b)}};
endmodule
