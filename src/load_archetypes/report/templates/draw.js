const plots = [...document.querySelectorAll(".plot")];
const figures = JSON.parse(document.getElementById("figures").textContent);
// Only the button that saves a picture: no figure may be sent anywhere.
const config = { displaylogo: false, modeBarButtons: [["toImage"]], showTips: false };

function draw(plot) {
  const size = { width: plot.clientWidth, height: plot.clientHeight };
  if (!plot.layout) {
    const { data, layout } = figures[plot.dataset.figure];
    Plotly.newPlot(plot, data, { ...layout, ...size }, config);
  } else if (plot.layout.width !== size.width || plot.layout.height !== size.height) {
    Plotly.relayout(plot, size);
  }
}

// One figure at a time, so that the first screen shows without waiting for the rest.
async function drawAll() {
  for (const plot of plots) {
    draw(plot);
    await new Promise((resume) => setTimeout(resume));
  }
  document.documentElement.dataset.drawn = "all";
}

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open], .screen-only)")];
  openedForPrint.forEach((details) => (details.open = true));
  document.documentElement.classList.add("printing");
  plots.forEach(draw);
});
addEventListener("afterprint", () => {
  openedForPrint.forEach((details) => (details.open = false));
  document.documentElement.classList.remove("printing");
  drawAll();
});
addEventListener("resize", drawAll);
drawAll();
