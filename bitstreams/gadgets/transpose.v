// Wiring only: ROWS rows of COLUMNS bits become COLUMNS rows of ROWS bits.
module transpose #(
    parameter ROWS = 2,
    parameter COLUMNS = 2
) (
    input  [ROWS*COLUMNS-1:0] in,
    output [ROWS*COLUMNS-1:0] out
);
  genvar r, c;
  for (r = 0; r < ROWS; r = r + 1) begin : row
    for (c = 0; c < COLUMNS; c = c + 1) begin : column
      assign out[ROWS*c+r] = in[COLUMNS*r+c];
    end
  end
endmodule
