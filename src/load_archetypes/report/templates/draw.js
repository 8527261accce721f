const plots = [...document.querySelectorAll(".plot")];
const figures = JSON.parse(document.getElementById("figures").textContent);
// Only the button that saves a picture: no figure may be sent anywhere.
const config = { displaylogo: false, modeBarButtons: [["toImage"]], showTips: false };

// Drawn afresh at each size: Plotly's own resizing finishes too late for a printed page.
function draw(plot) {
  const { clientWidth: width, clientHeight: height } = plot;
  if (width < 100 || plot.dataset.size === `${width}x${height}`) return;
  plot.dataset.size = `${width}x${height}`;
  const { data, layout } = structuredClone(figures[plot.dataset.figure]);
  layout.font.size = width < 240 ? 10 : 12;
  const canvas = document.createElement("div");
  plot.replaceChildren(canvas);
  Plotly.newPlot(canvas, data, { ...layout, width, height }, config);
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
