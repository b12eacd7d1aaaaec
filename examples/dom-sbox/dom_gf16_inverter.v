// y = 1 / x in GF(16), on two shares, four cycles later. It is dom_sbox's inversion, one field lower.
module dom_gf16_inverter (
    input  wire       clk,
    input  wire [3:0] x0, x1,
    input  wire [5:0] random,
    output reg  [3:0] y0, y1
);
    // W^2 * (high + low)^2 is linear, so each share has its own.
    function [1:0] scaled_square(input [3:0] value);
        scaled_square = {value[3] ^ value[1], ^value};
    endfunction

    // Cycles 1 and 2: the norm, in GF(4).
    wire [1:0] product0, product1;
    dom_multiplier #(.BITS(2)) halves (
        .clk(clk), .a0(x0[3:2]), .a1(x1[3:2]), .b0(x0[1:0]), .b1(x1[1:0]), .random(random[1:0]),
        .y0(product0), .y1(product1));
    wire [1:0] linear0 = scaled_square(x0);
    wire [1:0] linear1 = scaled_square(x1);
    reg [1:0] square0, square1, norm0, norm1;
    always @(posedge clk) begin
        square0 <= linear0;
        square1 <= linear1;
        norm0 <= product0 ^ square0;
        norm1 <= product1 ^ square1;
    end

    // To invert in GF(4) is to swap the bits.
    wire [1:0] factor0 = {norm0[0], norm0[1]};
    wire [1:0] factor1 = {norm1[0], norm1[1]};

    // Cycles 3 and 4: each half of the inverse is the other half of x, over the norm.
    wire [3:0] late0, late1, inverse0, inverse1;
    delay_line #(.BITS(4), .CYCLES(2)) delay0 (.clk(clk), .in(x0), .out(late0));
    delay_line #(.BITS(4), .CYCLES(2)) delay1 (.clk(clk), .in(x1), .out(late1));
    dom_multiplier #(.BITS(2)) high_half (
        .clk(clk), .a0(factor0), .a1(factor1), .b0(late0[1:0]), .b1(late1[1:0]), .random(random[3:2]),
        .y0(inverse0[3:2]), .y1(inverse1[3:2]));
    dom_multiplier #(.BITS(2)) low_half (
        .clk(clk), .a0(factor0), .a1(factor1), .b0(late0[3:2]), .b1(late1[3:2]), .random(random[5:4]),
        .y0(inverse0[1:0]), .y1(inverse1[1:0]));
    always @(posedge clk) begin
        y0 <= inverse0;
        y1 <= inverse1;
    end
endmodule
