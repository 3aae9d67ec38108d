// Notes what was on show at each press of 1, and how long the bar took to say "Saved".
() => {
  window.shown = {};
  window.acknowledged = [];
  const waiting = [];
  addEventListener(
    "keydown",
    (event) => {
      const image = document.querySelector("[data-testid=current-image]");
      if (event.key !== "1") return;
      const first = document.querySelector("[data-part=suggestions] .name")?.textContent;
      for (const { dataset } of [image, ...document.querySelectorAll(".strip [data-standing=in]")]) {
        window.shown[dataset.path] = first;
      }
      waiting.push(event.timeStamp);
    },
    true,
  );
  const saved = document.querySelector("[data-testid=saved]");
  new MutationObserver(() => {
    if (!saved.textContent.includes("✓")) return;
    window.acknowledged.push(...waiting.splice(0).map((pressed) => performance.now() - pressed));
  }).observe(saved, { childList: true });
};
