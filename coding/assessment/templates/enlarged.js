// One channel by itself: its eigenlip, and the mean mouth as it moves.
const choices = [...document.getElementsByName("channel")];
const chosen = () => choices.findIndex((choice) => choice.checked);
const SWING_FRAMES = 48, SWING_FPS = 25;

function channelView(channel, swing) {
  const moved = (id, level) => ({
    id,
    image: decode(eigenlips.map((_, other) => (other === channel ? level : 0))),
    caption: `The mean mouth at ${inDeviations(level)}`,
  });
  const caption = `Eigenlip ${channel + 1}: white adds, black subtracts`;
  const regions = Object.entries(coder.regions[channel]).sort(([, a], [, b]) => b - a);
  const weights = regions.map(([name, share]) => `${name} ${Math.round(100 * share)}%`).join(", ");
  return {
    panels: [
      { id: "eigenlip", image: aboutMidGrey(eigenlips[channel]), caption },
      moved("low", -3), moved("high", 3), moved("swung", swing),
    ],
    lines: [`Channel ${channel + 1} holds ${asPercent(coder.shares[channel])} of the variance. Its weight: ${weights}.`],
  };
}

function drawChannel() {
  const view = channelView(chosen(), $("swing").valueAsNumber);
  show(view);
  if ($("chosen").textContent !== view.lines[0]) $("chosen").textContent = view.lines[0];
}

function enlarge(channel) {
  choices[channel].checked = true;
  drawChannel();
}

$("gallery").onchange = $("swing").oninput = drawChannel;
$("channel-picture").onclick = () => {
  savePicture(channelView(chosen(), $("swing").valueAsNumber), `channel-${chosen() + 1}`);
};
$("channel-film").onclick = () => {
  const views = Array.from({ length: SWING_FRAMES }, (_, frame) => {
    const { panels, lines } = channelView(chosen(), -3 * Math.cos((2 * Math.PI * frame) / SWING_FRAMES));
    return { panels: [panels.at(0), panels.at(-1)], lines };
  });
  saveFilm(views, SWING_FPS, `channel-${chosen() + 1}`);
};
$("gallery").querySelectorAll("canvas").forEach((canvas, n) => paint(canvas, aboutMidGrey(eigenlips[n])));
paint($("mean"), decode([]));
drawChannel();
