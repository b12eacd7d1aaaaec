// y = a * b in GF(4) or GF(16), on two shares, one cycle later. a and b must be shared independently.
module dom_multiplier #(
    parameter BITS = 4
) (
    input  wire            clk,
    input  wire [BITS-1:0] a0, a1, b0, b1,
    input  wire [BITS-1:0] random,
    output wire [BITS-1:0] y0, y1
);
    wire [BITS-1:0] a0b0, a0b1, a1b0, a1b1;
    generate
        if (BITS == 2) begin : gf4
            gf4_multiplier m00 (.a(a0), .b(b0), .product(a0b0));
            gf4_multiplier m01 (.a(a0), .b(b1), .product(a0b1));
            gf4_multiplier m10 (.a(a1), .b(b0), .product(a1b0));
            gf4_multiplier m11 (.a(a1), .b(b1), .product(a1b1));
        end else begin : gf16
            gf16_multiplier m00 (.a(a0), .b(b0), .product(a0b0));
            gf16_multiplier m01 (.a(a0), .b(b1), .product(a0b1));
            gf16_multiplier m10 (.a(a1), .b(b0), .product(a1b0));
            gf16_multiplier m11 (.a(a1), .b(b1), .product(a1b1));
        end
    endgenerate

    // The registers keep glitches from joining the products before the mask has arrived.
    reg [BITS-1:0] inner0, inner1, cross0, cross1;
    always @(posedge clk) begin
        inner0 <= a0b0;
        inner1 <= a1b1;
        cross0 <= a0b1 ^ random;
        cross1 <= a1b0 ^ random;
    end

    assign y0 = inner0 ^ cross0;
    assign y1 = inner1 ^ cross1;
endmodule
