# Draws the time to solution on the application systems, from the results of kernels-bench.
# usage: jq -rs -f perf/chart.jq perf/results/gpu-{automatic,amg,direct}.json > docs/time-to-solution.svg

def series: [
  {kernel: "auto", time: "ms", name: "libkernels, with no options", colour: "#0072b2"},
  {kernel: "amg-total", time: "baseline_ms", name: "hypre, with its best setting", colour: "#c77700"},
  {kernel: "direct-total", time: "baseline_ms", name: "cuDSS", colour: "#666"}];
def left: 120;
def right: 800;
def top: 64;
def row_height: 22;
def x_of_ms: left + (log10 - 1) / 3.4 * (right - left) | round;
def text($x; $y; $anchor; $colour):
  @html "<text x='\($x)' y='\($y)' text-anchor='\($anchor)' fill='\($colour)'>\(.)</text>";
def line($x1; $y1; $x2; $y2): "<line x1='\($x1)' y1='\($y1)' x2='\($x2)' y2='\($y2)' stroke='\(.)'/>";
def dot($x; $y): "<circle cx='\($x)' cy='\($y)' r='5' fill='\(.)'/>";
def duration: if . < 1000 then "\(round) ms" else "\(. / 100 | round / 10) s" end;

[.[].results[]] as $results
| [$results[] | select(.kernel == "auto")] | sort_by(.ms) | map(.case)
| . as $systems
| (top + length * row_height) as $bottom
| "<svg xmlns='http://www.w3.org/2000/svg' width='\(right + 40)' height='\($bottom + 26)' font-family='sans-serif' font-size='12'>",
  "<rect width='100%' height='100%' fill='white'/>",
  ("From the matrix to x, set-up included, in double on one GPU (logarithmic scale)" | text(left; 18; "start"; "black")),
  (series | to_entries[] | (left + .key * 210) as $x | .value
   | (.colour | dot($x + 5; 38)), (.name | text($x + 16; 42; "start"; "black"))),
  ((10, 100, 1000, 10000) | x_of_ms as $x
   | ("#ccc" | line($x; top - 6; $x; $bottom)), (duration | text($x; $bottom + 16; "middle"; "black"))),
  ($systems | to_entries[] | .value as $system | (top + .key * row_height + 8) as $y
   | ("#eee" | line(left; $y; right; $y)),
     ($system | text(left - 10; $y + 4; "end"; "black")),
     (series[] as $each | $results[] | select(.kernel == $each.kernel and .case == $system) | .[$each.time]
      | x_of_ms as $x
      | ($each.colour | dot($x; $y)),
        (duration | if $each.kernel == "auto" then text($x - 9; $y + 4; "end"; $each.colour)
                    else text($x + 9; $y + 4; "start"; $each.colour) end))),
  "</svg>"
