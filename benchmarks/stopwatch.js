// Times each key press or click until the watched elements have changed, loaded and been drawn.
([watched]) => {
  const read = () => [...document.querySelectorAll(watched)].filter((e) => e.offsetParent);
  const state = () =>
    read()
      .map((e) => e.src ?? "drawn")
      .join();
  window.stopwatch?.abort();
  window.stopwatch = new AbortController();
  window.times = [];
  const start = (event) => {
    const before = state();
    const check = () => {
      const isDone = read().length && state() !== before && read().every((e) => e.complete ?? true);
      if (!isDone) return requestAnimationFrame(check);
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => window.times.push(performance.now() - event.timeStamp);
      port2.postMessage(0);
    };
    requestAnimationFrame(check);
  };
  for (const kind of ["keydown", "click"]) {
    addEventListener(kind, (e) => e.key === "Alt" || start(e), { capture: true, signal: window.stopwatch.signal });
  }
};
