// Plays the clip of whichever row's button was pressed.
document.querySelector("#item-table").addEventListener("click", (event) => {
  const button = event.target.closest("[data-video]");
  if (!button) return;
  const row = button.closest("tr");
  const [video, caption] = document.querySelector("#player").children;
  document.querySelector("#item-table [aria-current]")?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  caption.textContent = `${button.ariaLabel.replace("Play ", "")}: ${row.cells[1].textContent}`;
  video.onerror = () => {
    caption.textContent = "This clip cannot be played. Keep the folder “clips” beside the report.";
  };
  video.src = button.dataset.video;
  video.play().catch(() => {});  // another clip was chosen first, or onerror has spoken
});
