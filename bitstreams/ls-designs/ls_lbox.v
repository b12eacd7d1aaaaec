// The L-box of Fantomas or Robin.
module ls_lbox #(
    parameter ROBIN = 0
) (
    input  [15:0] x,
    output [15:0] y
);
  // Bit j is the parity of x under mask j. Mask 0 is on the left.
  localparam [255:0] MASKS = ROBIN != 0
      ? 256'hfffe_ccc1_aaa1_9991_6689_5585_3383_007f_e069_d055_b033_700f_0e69_0d55_0b33_070f
      : 256'hb065_8935_4a95_b489_2857_26c5_c989_1173_82ad_4653_550b_6c83_4339_b903_fffe_1669;
  genvar j;
  for (j = 0; j < 16; j = j + 1) begin : place
    assign y[j] = ^(x & MASKS[255-16*j-:16]);
  end
endmodule
