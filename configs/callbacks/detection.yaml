_target_: textward.callbacks.DetectionCallback
