# vivado -mode batch -source build.tcl
cd [file dirname [file normalize [info script]]]
source design.tcl
file delete bitstream.bit

read_verilog $sources
read_xdc cw305.xdc
# -no_lc: two functions in one LUT could bring shares together.
synth_design -top cw305_top -part $part -include_dirs . -flatten_hierarchy rebuilt -no_lc
opt_design
place_design
route_design
report_utilization -file utilisation.txt
report_timing_summary -file timing.txt

set kept [llength [get_cells -quiet -hierarchical -filter {NAME =~ */core/* && REF_NAME =~ FD*}]]
if {$kept != $flip_flops} {
    error "The core has $flip_flops flip-flops, but $kept after the mapping."
}
foreach check {-setup -hold} {
    if {[get_property SLACK [get_timing_paths $check]] < 0} {
        error "The design misses its timing. timing.txt has the paths."
    }
}
write_bitstream -force bitstream.bit
