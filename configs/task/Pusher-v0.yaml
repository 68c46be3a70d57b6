id: Pusher-v0
