/** A click handler that ignores a double-click's second half, and clicks while it is still at work. */
export function oncePerClick<Click extends { detail?: number }>(
  action: (click: Click) => unknown,
): (click: Click) => Promise<void> {
  let isWorking = false;
  return async (click) => {
    if (isWorking || click.detail === 2) return;
    isWorking = true;
    try {
      await action(click);
    } finally {
      isWorking = false;
    }
  };
}
