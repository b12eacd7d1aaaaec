// y = a & b on bytes, with two shares and domain-oriented masking. Replace it with your own design.
module dom_and #(
    parameter [0:0] FLAWED = 0
) (
    input  wire       clk,
    input  wire [7:0] a0, a1,  // a = a0 ^ a1
    input  wire [7:0] b0, b1,
    input  wire [7:0] random,  // fresh in every cycle
    output wire [7:0] y0, y1   // one cycle later
);
    // The flaw saves random bits by reusing a share. The result stays right, but b0 and b1 meet in cross0.
    wire [7:0] mask = FLAWED ? b0 : random;

    // The registers keep glitches from joining the products before the mask has arrived.
    reg [7:0] inner0, inner1, cross0, cross1;
    always @(posedge clk) begin
        inner0 <= a0 & b0;
        inner1 <= a1 & b1;
        cross0 <= (a0 & b1) ^ mask;
        cross1 <= (a1 & b0) ^ mask;
    end

    assign y0 = inner0 ^ cross0;
    assign y1 = inner1 ^ cross1;
endmodule
