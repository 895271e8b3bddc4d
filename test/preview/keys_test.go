package preview_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"rollplan/pkg/report"
)

func configMapWith(keys ...string) *corev1.ConfigMap {
	configMap := &corev1.ConfigMap{ObjectMeta: named("settings"), Data: map[string]string{}}
	for _, key := range keys {
		configMap.Data[key] = "value"
	}
	return configMap
}

var settings = corev1.LocalObjectReference{Name: "settings"}

func reading(source corev1.EnvVarSource) edit {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "SETTING", ValueFrom: &source}}
	}
}

func readingKey(key string) edit {
	return reading(corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: settings, Key: key}})
}

func TestConfigMapKeys(t *testing.T) {
	f := start(t, 1)
	app := f.deployment(1, v1, readingKey("port"))
	f.preview(app, configMapWith("host")).is(report.ChangeCreate, report.Blocked).finds(report.ContainerConfig, report.Error, "key port", "configmap/settings")
	f.preview(app, configMapWith("port")).is(report.ChangeCreate, report.Finishes).quiet()
	// Something else is to fill it.
	f.preview(app, configMapWith()).is(report.ChangeCreate, report.Finishes).quiet()

	f.Create(configMapWith("host"))
	f.preview(app).is(report.ChangeCreate, report.Blocked).finds(report.ContainerConfig, report.Error, "key port")
	f.preview(app, configMapWith("port")).is(report.ChangeCreate, report.Finishes).quiet()
	f.preview(f.deployment(1, v1, readingKey("host"))).is(report.ChangeCreate, report.Finishes).quiet()

	items := corev1.ConfigMapVolumeSource{LocalObjectReference: settings, Items: []corev1.KeyToPath{{Key: "port", Path: "port"}}}
	f.preview(f.deployment(1, v1, mounting(corev1.VolumeSource{ConfigMap: &items}))).is(report.ChangeCreate, report.Blocked).finds(report.VolumeMount, report.Error, "key port")
	items.Optional = new(true)
	f.preview(f.deployment(1, v1, mounting(corev1.VolumeSource{ConfigMap: &items}))).is(report.ChangeCreate, report.Finishes).quiet()
}

// TestKeysThatAnApplyRemoves holds the preview against what kubectl apply then leaves of the key.
func TestKeysThatAnApplyRemoves(t *testing.T) {
	t.Parallel()
	client, server := []string{"apply"}, []string{"apply", "--server-side"}
	for name, c := range map[string]struct {
		first, next    []string
		patched, alone bool
	}{
		"applied":                    {first: client, next: client},
		"applied on the server":      {first: server, next: server},
		"its only key":               {first: client, next: client, alone: true},
		"its only key on the server": {first: server, next: server, alone: true},
		"created":                    {first: []string{"create"}, next: client},
		"added by another":           {first: client, next: client, patched: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, 1)
			write := func(verb []string, keys ...string) {
				f.Kubectl(append(verb[:len(verb):len(verb)], "-f", writeFile(t, t.TempDir(), "settings.yaml", f.Manifest(configMapWith(keys...))))...)
			}
			switch {
			case c.patched:
				write(c.first, "host")
				f.Kubectl("patch", "configmap/settings", "-p", `{"data": {"port": "value"}}`)
			case c.alone:
				write(c.first, "port")
			default:
				write(c.first, "host", "port")
			}
			got := f.preview(f.deployment(1, v1, readingKey("port")), configMapWith("host"))
			write(c.next, "host")
			if f.Kubectl("get", "configmap/settings", "-o", "jsonpath={.data.port}") == "" {
				got.is(report.ChangeCreate, report.Blocked).finds(report.ContainerConfig, report.Error, "key port")
			} else {
				got.is(report.ChangeCreate, report.Finishes).quiet()
			}
		})
	}
}

func TestSecretKeys(t *testing.T) {
	f := start(t, 1)
	app := func(key string) edit {
		return reading(corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: settings, Key: key}})
	}
	secret := &corev1.Secret{ObjectMeta: named("settings"), StringData: map[string]string{"password": "hunter2"}}
	f.preview(f.deployment(1, v1, app("token")), secret).is(report.ChangeCreate, report.Blocked).finds(report.ContainerConfig, report.Error, "key token", "secret/settings")

	f.Create(secret)
	f.preview(f.deployment(1, v1, app("password"))).is(report.ChangeCreate, report.Finishes).quiet()
	f.preview(f.deployment(1, v1, app("token"))).is(report.ChangeCreate, report.OutcomeUnknown).finds(report.ContainerConfig, report.Warning, "key token")

	// The server keeps a key that was applied as stringData, and no record of it.
	for _, key := range []string{"token", "user"} {
		secret.StringData = map[string]string{key: "value"}
		f.Kubectl("apply", "--server-side", "-f", writeFile(t, t.TempDir(), "secret.yaml", f.Manifest(secret)))
	}
	if f.Kubectl("get", "secret/settings", "-o", "jsonpath={.data.token}") == "" {
		t.Fatal("the key has gone")
	}
	f.preview(f.deployment(1, v1, app("token"))).is(report.ChangeCreate, report.Finishes).quiet()
}

func TestApplyKeepsAKeyOfStringData(t *testing.T) {
	f := start(t, 1)
	secret := &corev1.Secret{ObjectMeta: named("settings"), StringData: map[string]string{"user": "value", "token": "value"}}
	f.Apply(f.Manifest(secret))
	delete(secret.StringData, "token")
	app := f.deployment(1, v1, reading(corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: settings, Key: "token"}}))
	f.preview(app, secret).is(report.ChangeCreate, report.Finishes).quiet()
	if f.Apply(f.Manifest(secret)); f.Kubectl("get", "secret/settings", "-o", "jsonpath={.data.token}") == "" {
		t.Error("the key has gone")
	}
}
