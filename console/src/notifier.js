// A service worker that only opens the request behind a notification. It intercepts and caches nothing.
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(self.clients.openWindow(self.registration.scope + event.notification.data));
});
